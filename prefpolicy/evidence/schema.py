"""The store's tables. A store of format N has had the first N migrations; never edit one."""

MIGRATIONS = (
    (
        "CREATE TABLE acts "
        "(id INTEGER PRIMARY KEY, stored REAL, checksum INTEGER, numbers BLOB, fields BLOB)",
        "CREATE TABLE pages "
        "(id INTEGER PRIMARY KEY, stored REAL, checksum INTEGER, numbers BLOB, subjects BLOB)",
        "CREATE TABLE labels (key INTEGER PRIMARY KEY, value TEXT NOT NULL)",
        "CREATE TABLE activity (quarter INTEGER PRIMARY KEY)",
        "CREATE TABLE erased (what TEXT, checksum INTEGER, keys BLOB)",
        "CREATE TABLE vectors (key INTEGER NOT NULL UNIQUE, vector BLOB NOT NULL)",
        "CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL)",
    ),
    (
        """CREATE TABLE messages (
            id TEXT PRIMARY KEY, conversation TEXT, row TEXT, time REAL,
            sender TEXT, name TEXT, project TEXT, agent TEXT, run TEXT, person TEXT, origin TEXT,
            whole TEXT, sentences TEXT, text TEXT, context TEXT, stored REAL
        )""",
        "CREATE INDEX messages_by_conversation ON messages (conversation, whole)",
        "CREATE TABLE studied (message TEXT PRIMARY KEY)",
        """CREATE TABLE lessons (
            id TEXT PRIMARY KEY, text TEXT NOT NULL,
            confirmed INTEGER NOT NULL DEFAULT 0, judged_at INTEGER NOT NULL DEFAULT 0,
            same_as TEXT NOT NULL DEFAULT '', contradicts TEXT NOT NULL DEFAULT ''
        )""",
        """CREATE TABLE quotes (
            lesson TEXT, message TEXT, quote TEXT, excerpt TEXT, sentences TEXT,
            PRIMARY KEY (lesson, message)
        )""",
        "CREATE TABLE open_request (task TEXT NOT NULL, subjects TEXT NOT NULL)",
    ),
)
