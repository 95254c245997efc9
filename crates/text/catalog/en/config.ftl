### Setting depute up. The operator reads these.

config-unusable-path = Cannot use { $path }: { $cause }.
    .member = The server cannot use one of its files ({ $cause }); ask your operator.
config-bad-tool-name = A tool's name is up to 64 letters, digits, _ and -, starting with a letter, and "{ $name }" is not.
config-data-in-postgres = This installation's data is in PostgreSQL; set database_url in { $file }, or DEPUTE_DATABASE_URL. To use SQLite instead, remove { $mark }.
config-no-postgres = This build has no PostgreSQL; enable the `postgres` feature, or unset DEPUTE_DATABASE_URL.
config-home-not-writable = Cannot keep data in { $path } ({ $cause }); set DEPUTE_HOME to a writable folder.
    .member = The server cannot store its data ({ $cause }); ask your operator.
config-server-needs-sandbox = A server cannot run with the sandbox off; remove sandbox.mode from config.toml.
config-no-home = There is no home folder to keep data in; set DEPUTE_HOME.
config-bad-private-urls = DEPUTE_ALLOW_PRIVATE_URLS must be true or false, not "{ $value }".
config-broken = Fix { $file }: { $cause }.
config-tool-taken = There is already a tool { $name }; rename one of them.
config-bad-search-url = A search engine's address starts with http:// or https://; fix SEARXNG_URL or [web].
config-bad-log-level = DEPUTE_LOG must be error, warn, info or debug.
config-nul-byte = it holds a NUL byte; save it as UTF-8 text
config-file-too-large = it is over the limit of { $bytes } bytes
config-unknown-table = on line { $line }, unknown table `{ $name }`, expected one of { $known }
config-on-line = on line { $line }, { $cause }
config-in-table = in [{ $name }], { $cause }
config-not-a-limit = { $key } is not a limit, so it can have no ceiling
config-broken-with-sentence = Fix { $file }: { $cause }
config-not-loopback = { $address } is not an address on loopback; listen on 127.0.0.1:PORT, or use `depute serve` for a team.
config-cannot-listen = Cannot listen on { $address } ({ $cause }); choose another HOST:PORT with --listen.
config-short-metrics-token = metrics_token needs at least { $least } characters
config-bad-public-url = public_url must be an address such as "https://depute.example.com"
config-no-such-folder = { $path } is not a folder; fix --add-dir or sandbox.readable.
