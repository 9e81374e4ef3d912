"""Find secrets by their position: after a name, a flag or a header, or in a URL."""

import re
from collections.abc import Iterator

#: "Password" in other languages.
_PASSWORD_WORDS = (
    *("passwort", "kennwort", "wachtwoord", "mot de passe", "contraseña", "contrasena", "senha"),
    *("palavra-passe", "parola", "hasło", "haslo", "heslo", "lösenord", "passord"),
    *("adgangskode", "salasana", "jelszó", "şifre", "kata sandi", "mật khẩu", "пароль", "парола"),
    *("паролем", "κωδικός", "密码", "密碼", "口令", "パスワード", "暗証番号", "비밀번호", "암호"),
    *("पासवर्ड", "পাসওয়ার্ড", "รหัสผ่าน", "كلمة المرور", "كلمة السر", "رمز عبور", "סיסמה"),
)
_TOKEN_WORDS = (
    *("jeton", "schlüssel", "clé api", "токен", "ключ"),
    *("令牌", "密钥", "トークン", "토큰"),
)
#: Text that names a secret holds one of these patterns, in lower case. "Keynote" names none.
NAME_SIGNS = (
    *("pass", "token", "secret", "pw", "mdp", "credential", "cookie", "clave"),
    *("key(?:s?(?:no)?|base)(?![a-z])", "auth(?:s|orizations?)?(?![a-z])"),
    *(word for word in (*_PASSWORD_WORDS, *_TOKEN_WORDS) if "pass" not in word),
)
#: Text with a secret in one of `_PLACES` holds one of those, or one of these.
PLACE_SIGNS = (
    *("://", "bearer", " -p", " -u", " -a", " --user", " / "),
    *("log ?in.{0,80}/", "creds"),
)
FULL_PASSWORD = "|".join([*_PASSWORD_WORDS, "pass(?:word|wd|phrase|code)"])
_PASSWORD = f"{FULL_PASSWORD}|pwd|(?<![a-z])(?:pass|pw|mdp|clave)"
_TOKEN = (
    r"secret(?:[_-]?key(?:[_-]?base)?)?|token|credentials?|authorization|cookie|(?<![a-z])auth"
    r"|(?:api|access|private|account|auth|signing|encryption|license|master|client)[_ -]?key"
    rf"|{'|'.join(_TOKEN_WORDS)}"
)
_NAME = rf"(?:(?P<password>{_PASSWORD})|(?P<token>{_TOKEN})|(?-i:_KEY))"
_VALUE = (
    r"""(?:\\"(?P<escaped>[^"\\\n]*+)\\"|"(?P<double>(?:[^"\\\n]|\\.)*+)"|'(?P<single>[^'\n]*+)'"""
    r"""|["'`「“„«]?(?P<bare>[^\s"'`，。、；」”»]++))"""
)
_SPACE = r"[ \t\u00a0\u202f\u3000]"
_IS = "is|was|to|ist|lautet|est|es|é|è|är|er|là|это|[-–—]"
_FOR = "for|of|on|für|du|de|del|do|da|di|pour|para|per|voor|от|для|к"
# Markdown's emphasis may stand on either side of the colon.
_LINK = (
    rf"""(?P<link>(?:\\?["'])?[\]*_`]{{0,3}}{_SPACE}{{0,8}}"""
    rf"(?:=>|->|→|:=|[=＝](?!=)|[:：](?!:)|[是为為は는은][:：]?|\|)(?:[*_]{{1,2}}(?={_SPACE}))?{_SPACE}{{0,8}}"
    rf"|{_SPACE}{{1,8}}(?:(?:{_IS}):?{_SPACE}{{1,8}})?(?!-))"
)
_ASSIGNMENT = rf"(?i){_NAME}{_LINK}"

#: Kind, the lower-case text that every match holds, and a pattern whose last group is the secret.
_PLACES = (
    (
        "password in a URL",
        "://",
        # Passwords are often pasted unescaped, so the last `@` is the one before the host.
        r"://[^\s:/]{0,256}+:(?!\d{1,5}[/?#])"
        r"([^\s\"'<>@]{1,2048}+(?:@[^\s\"'<>@.,:]{0,64}+(?=@)){0,8})@",
    ),
    (
        "password",
        "</",
        rf"(?i)<(?:[\w:-]{{0,30}}?)(?:{_PASSWORD}|{_TOKEN})(?: [^<>]{{0,80}})?>"
        rf"\s{{0,40}}([^<>]{{0,500}}[^<>\s])\s{{0,40}}</",
    ),
    (
        "password",
        "",
        # Further from its name, as in "<b>Password for staging:</b> hunter2", a value must show
        # that it is one: it has letters and digits, and names no algorithm, version or address.
        rf"(?i)(?:{FULL_PASSWORD})[^\W\d_]{{0,3}}+"
        r"(?: (?:tempor|provis|actu|ini[ct]i|admin)\w{0,9}+)?"
        rf"(?: ?\([^()\n]{{1,40}}\)| (?:{_FOR}) [^:\n,;]{{1,40}}?(?=[:：]| (?:{_IS}) ))?"
        rf"(?:</?\w{{1,8}}>|<!\[CDATA\[|(?<=\s)(?:{_IS})(?=[\s:])|[\s:：>*`«(\"']){{1,12}}+"
        r"(?!argon2|pbkdf2|sha-?\d|aes-?\d|base\d|oauth|1password|v\d|\d+-?[a-z]+\b|\S{0,64}@\S{1,64}\.)"
        r"(?-i:(?=[!-~]{0,64}?[A-Za-z])(?=[!#-&*-:=?-Z^-~]{0,64}?\d)"
        r"([\w!#$%^&*@+-]{6,64}+)(?![/=(]|[.:]\w))",
    ),
    (
        "password",
        "/",
        # A login and its password, as in "admin / hunter2". A path has no spaces and no such lead.
        r"(?i)(?:\b(?:admin\w{0,9}|root|user(?:name)?|[\w.+-]{1,64}@[\w.-]{1,64}) / "
        r"|\b(?:log ?in|credentials|creds|/pass(?:word)?)(?::| as| with| are) [\w.@+-]{1,64} ?/ ?)"
        r"(?=[^\s/]{0,64}[^\W\d])(?=[^\s/]{0,64}?(?:\d|[!@#$%^&*][^\s/]))"
        r"([^\s/]{4,64}[^\s/.,;)])(?![^\s.,;)])",
    ),
    ("token in a URL", "://", r"https?://([A-Za-z0-9_]{20,256}+)(?::x-oauth-basic)?@"),
    ("token in a URL", "://", r"(?i)[?&](?:sig|(?:x-\w{3,4}-)?signature|key)=([\w%+/=-]{16,}+)"),
    (
        "authorization header",
        "bearer",
        r"(?i)\bbearer[ \t]{1,8}(?=[\w.~+/-]{0,64}?(?-i:\d|[a-z][A-Z]))([\w.~+/=-]{7,}[\w=])",
    ),
    (
        "authorization header",
        "authorization",
        r"(?i)authorization[\\\"']{0,2}[ \t]?[:=][ \t\\\"']{0,4}(?:basic|bearer|token|bot|apikey)"
        r"[ \t]{1,8}(?!(?:tokens?|auth|authentication|headers?|scheme)\b)([\w.~+/=-]{5,}[\w=])",
    ),
    ("password", " -", r"\bcurl\b.{0,300}? (?:-u ?|--user[ =])[\"']?[^\s:]{0,64}:([^\s\"']++)"),
    ("password", " -p", r"\b(?:mysql\w{0,8}|mariadb)\b[^\n|;&]{0,200}? -p[\"']?([^\s\"']++)"),
    (
        "password",
        " -",
        r"\b(?:sshpass -p ?|(?:docker|podman|az) login\b[^\n|;&]{0,200}? -p "
        r"|redis-cli\b[^\n|;&]{0,200}? -a )[\"']?([^\s\"']++)",
    ),
)

#: What people write where a secret would go: a variable, a blank to fill in, a mask or code.
_STAND_IN = (
    r"(?is)\[REDACTED\].*|\$[{(].*|(?-i:\$[A-Z_][A-Z0-9_]*|\$[a-z_]+)\W*|\$env:.*|\{.*\}\W*|\{\{.*"
    r"|<.*>\W*|<[a-z]+|%\w+%|%s|[\W_x]*|(?:your|my)[_-][a-z_-]+|[a-z_.]+[(\[].*"
    r"|(?:os|env|process|self|this|settings|config|secrets|vars?|args|request|req)\.[\w.]+\W*"
    r"|(?:true|false|null|none|nil|yes|no|on|off|str|string|required|optional|redacted|include"
    r"|omit|same-origin|password|pass|token|secret|value|(?:bearer|basic) \W.*)\W*"
)
_PATH_OR_ALGORITHM = r"[~.]{0,2}/.*|[a-zA-Z]+-?(?:256|384|512|64|32)|\d+-?[a-z]+"
_ONE_WORD = r"(?m)\S{3,64}[ \t]*$|[^\s,;]{3,64}[,;]"
_PROSE = (
    r"(?:a|an|and|or|as|at|by|for|from|i[nfst]|on|to|the|that|when|with|without|instead|flags?"
    r"|options?|arguments?|only|unless|because|but|so|here|anywhere|directly)\b(?![\w-])"
)


def is_stand_in(value: str) -> bool:
    return re.fullmatch(_STAND_IN, value) is not None


def looks_random(value: str, least: int) -> bool:
    """Whether `value` is too long and too mixed to be a word, a name, a path or a small number."""
    if len(value) < least or not value.isascii() or " " in value or "://" in value:
        return False
    if re.fullmatch(_PATH_OR_ALGORITHM, value):
        return len(value) >= 24 and value.isalnum()
    if re.search(r"\d", value):
        return re.search("[A-Za-z]", value) is not None
    return len(re.findall("[a-z][A-Z]", value)) >= 4


def _looks_like_password(value: str) -> bool:
    """Whether it has a digit or a symbol, as no word of a sentence does."""
    if "://" in value or re.fullmatch(_PATH_OR_ALGORITHM, value):
        return looks_random(value, 6)
    has_a_sign = len(value) >= 5 and re.search(r"[\d!@#$%^&*]\S|\d", value)
    return bool(has_a_sign) or looks_random(value, 6)


def _is_secret(value: str, name: re.Match[str], stated: bool) -> bool:
    """`stated` is true if syntax, such as `token=...`, shows that this is the name's value."""
    if is_stand_in(value):
        return False
    word = (name["password"] or "").lower()
    if word not in ("", "pass", "pwd"):  # Those two have other meanings.
        return stated or _looks_like_password(value)
    if not name["password"] and not name["token"]:
        return looks_random(value, 16)
    if not stated:
        return looks_random(value, 8)
    harmless = value.startswith(("/", "~", "./", "<")) or (value.isdigit() and len(value) < 6)
    return looks_random(value.lstrip("/"), 32) or (len(value) >= 4 and not harmless)


def _is_stated(text: str, name: re.Match[str], quoted: bool) -> bool:
    link = name["link"]
    lead = re.search(r"[\w-]*\Z", text[max(0, name.start() - 40) : name.start()])
    prefix = lead[0] if lead else ""
    if link.isspace():
        # "Use --password instead" is prose about a flag, not its use.
        following = re.compile(_PROSE).match(text, name.end())
        return prefix.startswith("--") and not prefix.startswith("--no-") and not following
    if link.strip(" :").isalpha():
        return quoted and bool(name["password"])
    # "Password: swordfish" ends there, and "Reset your password: instructions inside" goes on.
    if (
        name["password"]
        and link.strip()[-1:] != "|"
        and re.compile(_ONE_WORD).match(text, name.end())
    ):
        return len(name["password"]) != len("pass") or link == "=" or quoted
    return quoted or link == "=" or (prefix.endswith("_") and prefix.isupper())


def _bare_end(text: str, start: int, end: int) -> int:
    """Where an unquoted value stops: before the next parameter and closing punctuation."""
    following = re.compile(r"[&;,][\w -]{1,40}=").search(text, start, end)
    return start + len(text[start : following.start() if following else end].rstrip(".,;)}\\"))


def named_secrets(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and kind of each secret in `text` that follows its name."""
    done = 0
    for name in re.finditer(_ASSIGNMENT, text):
        # Judging a bounded part keeps the work linear when names follow each other closely.
        value = name.end() >= done and re.compile(_VALUE).match(text, name.end(), name.end() + 200)
        if not value or not value.lastgroup:
            continue
        start, end = value.span(value.lastgroup)
        quoted = value.lastgroup != "bare"
        if not quoted:
            end = _bare_end(text, start, end)
        stated = _is_stated(text, name, quoted)
        if name["link"].isspace() and not stated and not looks_random(text[start:end], 20):
            continue
        if _is_secret(text[start:end], name, stated):
            whole = re.compile(_VALUE).match(text, name.end())
            if whole and whole.lastgroup and whole.end() > value.end():
                end = whole.end(whole.lastgroup)
            done = end
            yield start, end, "password" if name["password"] else "token or key"


def placed_secrets(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and kind of each secret in `text` that stands in one of `_PLACES`."""
    lower = text.lower()
    for kind, sign, pattern in _PLACES:
        if sign in lower:
            for found in re.finditer(pattern, text):
                if not is_stand_in(found[1]):
                    yield *found.span(1), kind


def holds_secret(key: str, value: str) -> bool:
    """Whether a JSON object's `key` says that `value` is a secret."""
    name = re.search(rf"(?i){_NAME}(?:s(?<!tokens))?\Z", key[-40:])
    return name is not None and _is_secret(value, name, stated=True)
