### Setting depute up. The operator reads these.

config-unusable-path = 无法使用 { $path }：{ $cause }。
    .member = 服务器无法使用它的一个文件（{ $cause }）。请联系管理员。
config-bad-tool-name = 工具名最多 64 个字符，可以包含字母、数字、_ 和 -，且以字母开头。“{ $name }”不符合要求。
config-data-in-postgres = 这份安装的数据在 PostgreSQL 中。请在 { $file } 中设置 database_url，或设置 DEPUTE_DATABASE_URL。如要改用 SQLite，请删除 { $mark }。
config-no-postgres = 这个版本不支持 PostgreSQL。请启用 `postgres` 特性，或取消 DEPUTE_DATABASE_URL。
config-home-not-writable = 无法在 { $path } 保存数据（{ $cause }）。请把 DEPUTE_HOME 设为可写的文件夹。
    .member = 服务器无法保存数据（{ $cause }）。请联系管理员。
config-server-needs-sandbox = 服务器不能在关闭沙箱的情况下运行。请从 config.toml 中删除 sandbox.mode。
config-no-home = 没有可用于保存数据的主目录，请设置 DEPUTE_HOME。
config-bad-private-urls = DEPUTE_ALLOW_PRIVATE_URLS 必须是 true 或 false，不能是“{ $value }”。
config-broken = 请修正 { $file }：{ $cause }。
config-tool-taken = 工具 { $name } 已存在，请给其中一个改名。
config-bad-search-url = 搜索引擎的地址必须以 http:// 或 https:// 开头。请修正 SEARXNG_URL 或 [web]。
config-bad-log-level = DEPUTE_LOG 必须是 error、warn、info 或 debug。
config-nul-byte = 它含有 NUL 字节，请另存为 UTF-8 文本
config-file-too-large = 它超过了 { $bytes } 字节的上限
config-unknown-table = 第 { $line } 行的表 `{ $name }` 无法识别，应为 { $known } 之一
config-on-line = 第 { $line } 行：{ $cause }
config-in-table = [{ $name }] 中：{ $cause }
config-not-a-limit = { $key } 不是数量限制，不能设置上限
config-broken-with-sentence = 请修正 { $file }：{ $cause }
config-not-loopback = { $address } 不是回环地址。请监听 127.0.0.1:PORT；如需供团队使用，请用 `depute serve`。
config-cannot-listen = 无法监听 { $address }（{ $cause }）。请用 --listen 换一个 HOST:PORT。
config-short-metrics-token = metrics_token 至少需要 { $least } 个字符
config-bad-public-url = public_url 必须是类似 "https://depute.example.com" 的地址
config-no-such-folder = { $path } 不是文件夹。请修正 --add-dir 或 sandbox.readable。
