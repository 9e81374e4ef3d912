import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from prefpolicy.text.secrets import find_secrets, redact, redact_value

# Keys are assembled here so that no scanner takes this file for a leak.
NOISE = "q7Zk2Lm9Xw4Rt6Yb1Nc8Vd3Hs5Jf0GpA" * 4
HEX = "9f2c41d07a5be386" * 4
UUID = "123e4567-e89b-42d3-a456-426614174000"

KEYS = [
    ("AWS access key", "AKIA" + NOISE[:16].upper()),
    ("Azure storage key", "AccountKey=" + NOISE[:86] + "=="),
    ("Discord token", f"M{NOISE[:23]}.{NOISE[:6]}.{NOISE[:38]}"),
    ("GitHub token", "ghp_" + NOISE[:36]),
    ("GitHub token", "ghp_" + NOISE[:20]),
    ("GitHub token", f"github_pat_{NOISE[:22]}_{NOISE[:59]}"),
    ("GitLab token", "glpat-" + NOISE[:20]),
    ("Mailchimp key", HEX[:32] + "-us12"),
    ("PyPI token", "pypi-AgEIcHlwaS5vcmc" + NOISE[:90]),
    ("SendGrid key", f"SG.{NOISE[:22]}.{NOISE[:43]}"),
    ("Slack token", "xoxb-" + "1234567890-1234567890-" + NOISE[:24]),
    ("Slack token", "https://hooks.slack.com/services/" + "T0001/B0001/" + NOISE[:24]),
    ("Square secret", "sq0csp-" + NOISE[:43]),
    ("Telegram token", "123456789:AA" + NOISE[:33]),
    ("API key", "sk-ant-api03-" + NOISE[:80]),
    ("API key", f"sk-proj-{NOISE[:40]}_{NOISE[:40]}"),
    ("Google key", "AIza" + NOISE[:35]),
    ("Hugging Face token", "hf_" + NOISE[:34]),
    ("JSON web token", f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{NOISE[:43]}"),
    ("npm token", "npm_" + NOISE[:36]),
    ("Stripe key", "sk_live_" + NOISE[:99]),
    ("access token", "dop_v1_" + HEX),
    ("private key", f"-----BEGIN PRIVATE KEY-----\n{NOISE[:64]}\nAb==\n-----END PRIVATE KEY-----"),
]

PLACES = [
    ("postgres://app:{}@db.example.com/x", "FAKEpw123"),
    ("postgres://app:{}@db.example.com/x", "p@ss/w#rd"),
    ("redis://:{}@cache:6379", "swordfish"),
    ("https://{}@git.example.com/a.git", HEX[:40]),
    ("https://example.com/?a=1&access_token={}&b=2", "abc123def"),
    ("https://example.com/file?sig={}", NOISE[:30]),
    ('curl -H "Authorization: Bearer {}" example.com', "abcdefghijkl"),
    ("Authorization: Basic {}", "dXNlcjpwdw=="),
    ("send Bearer {} with it", NOISE[:20]),
    ("curl -s -u admin:{} example.com", "swordfish"),
    ("mysql -u root -p{} shop", "swordfish"),
    ("docker login -u me -p {} example.com", "swordfish"),
    ("deploy --password {} --fast", "swordfish"),
    ("deploy --password {}", "x9"),
    ("deploy --api-key={} now", "abcd1234"),
    ("deploy --db-password '{}' now", "two words"),
    ("FOO_TOKEN={} make", "abcdef"),
    ("PGPASSWORD={} psql", "swordfish"),
    ("export AWS_SECRET_ACCESS_KEY={}", "/" + NOISE[:39]),
    ("STRIPE_KEY={}", HEX[:32]),
    ("DB_PASSWORD: {}", "swordfish"),
    ("password: {}", "hunter2"),
    ("password: {}", "swordfish"),
    ("pw: {} and then log in", "hunter2"),
    ("Nimm das Passwort: {}", "Geheim"),
    ("Das Passwort lautet {} für alle", "Ge!heim"),
    ("mot de passe\u00a0: {} merci", "s3crèt"),
    ("mot de passe : {}", "soleil"),
    ("usa la contraseña: {}, gracias", "tortuga"),
    ("Пароль: {} для входа", "секрет123"),
    ("密码：{}，请保存", "hunter2"),
    ("パスワードは{}。", "hunter2"),
    ("비밀번호: {}", "hunter2"),
    ("كلمة المرور: {}", "hunter2"),
    ("токен: {} здесь", NOISE[:20]),
    ("**password:** {} for staging", "hunter2"),
    ("**Password**: `{}` for staging", "hunter2"),
    ("| password | {} |", "hunter2"),
    ("<password>{}</password>", "two words"),
    ('<db:apiKey type="x">{}</db:apiKey>', "abcdef"),
    ("<password><![CDATA[{}]]></password>", "hunter2"),
    ("<td>Password</td><td>{}</td>", "hunter2"),
    ("<b>Password:</b> {}", "hunter2"),
    ("Password (staging):\n{}", "hunter2"),
    ("The password for the staging db is {}.", "hunter2"),
    ("Always log in with password {} there", "hunter2"),
    ("Passwort für den Server: {}", "Sommer2024!"),
    ("Le mot de passe est : « {} »", "Soleil24"),
    ("La contraseña del servidor es {}", "tortuga7"),
    ("Contraseña temporal: {}", "tortuga7"),
    ("Пароль от почты: {}", "hunter2"),
    ("Şifreniz: {}", "hunter2"),
    ("ŞİFRE: {}", "hunter2"),
    ("username/password: ann / {} there", "hunter2"),
    ("use admin / {} on staging", "hunter2"),
    ("Log in with ann/{}.", "S3cret"),
    ("the password: {} works", "123456"),
    ("No, the password is {}.", "hunter2"),
    ("use the api key {} here", NOISE[:32]),
    ('{{"apiKey": "{}", "n": 1}}', "abcdef"),
    (r"{{\"password\": \"{}\"}}", "swordfish"),
    ("Server=db;Pwd={};Database=x", "swordfish"),
    ("Always pay with card {}", "4111 1111 1111 1111"),
    ("in 2026 {} 12/28", "5555-5555-5555-4444"),
    ("amex {}.", "3782 822463 10005"),
    ("卡号{}请用", "4111111111111111"),
    ("send it to {} now", "DE89 3704 0044 0532 0130 00"),
    ("IBAN:{}", "GB82WEST12345698765432"),
    ("to {} only", "nl91 abna 0417 1643 00"),
    ("password: {} for now", "swordfish"),
    ("the password for staging is {}, remember", "swordfish"),
    ("log in as admin with password {} every time", "swordfish"),
    ("Password:\n{}", "swordfish"),
    ("password: {}", "correct horse battery staple"),
    ("The passphrase is {}. Use it.", "my dog has fleas"),
    ("unlock it with passphrase {}", "correct horse battery staple"),
    ('use the passphrase "{}" always', "to be or not"),
    ("seed phrase: {}", "abandon ability able about above absent"),
    ("API key #1\r\n{0}\r\nAPI key #2: {0}", UUID),
    ("**API key (prod)**\n```\n{}\n```", UUID),
    ("API keys:\n- {0}\n- {0}", HEX[:32]),
    ("the api key for prod is {}", UUID),
    ("the PIN is {}", "4821"),
    ("token={} next", NOISE * 5),
    ('password="{}" next', "long words " * 40),
    ("-----\n{}", f"-----BEGIN RSA PRIVATE KEY-----\n{NOISE[:64]}\ncut off"),
]

CLEAN = [
    "Never log the password.",
    "Ask an admin / maintainer, and see admin/users2 or src/login/v2beta",
    "Das Passwort ist zu kurz, und la contraseña es obligatoria.",
    "Не сохраняй пароль в логах. パスワードは記録しないでください。",
    "| password | The user's password |",
    "Wrap it as <password>${PASSWORD}</password>",
    "Tests pass: yes",
    "Order 4111 1111 1111 1112 at 1788163200000, 0.4111111111111111, runs/4111111111111111",
    "DE89 3704 0044 0532 0130 01 is mistyped, and de89370400440532013000 is a hash",
    "Never log the password: mask it instead",
    "Make sure the password is nonempty; the password is case-sensitive",
    "The passphrase is never stored anywhere. Ask for the passphrase before unlocking keys",
    "Enter password:\nPermission denied",
    f"Idempotency key\n{UUID}",
    "new token counts\n\tcheckpoint2Transcript := 1",
    "The password for new users is argon2id hashed, and passwords: 12-character ones",
    "Password for ann2@example.com expires; password of the day: see docs/v2beta1",
    "Password reset request: INC0012345, and the password for it is required",
    "The pwm signal, npw: 12345, and the enclave: sgx2000",
    "max_tokens: 500",
    "Set max_tokens=4096 and token: 500",
    "Revert 9f2c41d07a5be3869f2c41d07a5be3869f2c41d0 first",
    "id 123e4567-e89b-42d3-a456-426614174000 or apr_V1StGXR8Z5jdHi6B",
    "Reset your password: instructions inside",
    "The password is required, and the token is short-lived.",
    "Never pass --password on the command line; use --password-stdin or --token instead.",
    "Use Bearer authentication, as in Authorization: Bearer <token>",
    "Authorization: Bearer $TOKEN",
    "Read it with API_KEY=$API_KEY, token=${TOKEN} or password=os.environ['PW']",
    "GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}",
    "postgres://app:${PASSWORD}@db/x and postgres://user:password@host/db",
    "https://example.com:8080/users/@me and ssh://git@example.com:22/x",
    "Prefer sk-learn-compatible-estimators in task-runner-configuration-files",
    "Use the mask-rcnn-resnet50-fpn-v2 model",
    "Never commit a file that starts with -----BEGIN PRIVATE KEY-----",
    "Hash each password with argon2id; the password is sha256 hashed at present",
    "For auth: OAuth2, never cookies. Secret: keep it short.",
    "Run mkdir -p build and docker run -p 8080:80 -u 1000:1000",
    "Build 4711 passed: 12 tests pass, sort_key=created_at, PWD=/srv/app",
    "Use fetch with credentials: 'include'",
    "パスワードを記録しない → token を使う",
]


@pytest.mark.parametrize(("kind", "key"), KEYS, ids=[kind for kind, _ in KEYS])
def test_a_key_goes_whole_and_is_named_by_its_kind(kind, key):
    assert redact(f"use {key}, not mine") == "use [REDACTED], not mine"
    assert find_secrets(f"use {key}, not mine") == [kind]


@pytest.mark.parametrize(("template", "secret"), PLACES, ids=[text for text, _ in PLACES])
def test_a_secret_is_known_by_its_place(template, secret):
    cleaned = redact(template.format(secret))
    assert cleaned == template.format("[REDACTED]")
    assert find_secrets(template.format(secret))
    assert find_secrets(cleaned) == []


@pytest.mark.parametrize("text", CLEAN)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text
    assert find_secrets(text) == []


PIECES = [key for _, key in KEYS] + [text.format(secret) for text, secret in PLACES] + CLEAN
STUBS = ["password", "token=", "--password ", "Bearer ", "://", "@", '"', "'", " ", "\n", ","]
texts = st.lists(
    st.sampled_from(PIECES) | st.sampled_from(STUBS) | st.text(max_size=8), max_size=6
).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | texts,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["token", "name", "value", "url"]), inner)
    ),
    max_leaves=5,
)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


@seeded
@given(texts)
def test_redacting_takes_out_exactly_what_is_found(text):
    once = redact(text)
    assert find_secrets(once) == [] and redact(once) == once
    assert (once != text) == bool(find_secrets(text))
    rest = iter(text)
    assert all(character in rest for character in once.replace("[REDACTED]", ""))


@seeded
@given(texts, st.sampled_from(KEYS), texts)
def test_a_key_goes_whatever_surrounds_it(before, kind_and_key, after):
    _, key = kind_and_key
    assume(key not in before + after)
    assert key not in redact(f"{before} {key} {after}")


@seeded
@given(values)
def test_no_string_in_a_redacted_value_holds_a_secret(value):
    def strings(each):
        if isinstance(each, dict | list):
            inner = each.values() if isinstance(each, dict) else each
            return [text for one in inner for text in strings(one)]
        return [each] if isinstance(each, str) else []

    assert not any(map(find_secrets, strings(redact_value(value))))


def test_values_are_redacted_by_key_and_by_content():
    call = {
        "db": {"Password": "swordfish", "url": "postgres://app:FAKEpw123@db/x", "port": 5432},
        "headers": [{"name": "Authorization", "value": "Basic abc"}, {"X-Api-Key": "abcdef"}],
        "argv": ["login", "--token", "abcdef", "now"],
        "passcode": 1234,
        "card": 4111111111111111,
        "order_id": 4111111111111111,
        "max_tokens": 500,
        "key": "currency",
        "token": None,
    }
    assert redact_value(call) == call | {
        "db": {"Password": "[REDACTED]", "url": "postgres://app:[REDACTED]@db/x", "port": 5432},
        "headers": [{"name": "Authorization", "value": "[REDACTED]"}, {"X-Api-Key": "[REDACTED]"}],
        "argv": ["login", "--token", "[REDACTED]", "now"],
        "passcode": "[REDACTED]",
        "card": "[REDACTED]",
    }
    assert call["db"]["Password"] == "swordfish"


def test_endless_nesting_is_cut_off():
    value = "password=hunter2"
    for _ in range(5000):
        value = [value]
    assert str(redact_value(value)).strip("[]'") == "REDACTED"
