### The database.

store-unavailable = 数据库不可用（{ $cause }）。请检查磁盘是否还有空间、数据库是否可以连接。
    .member = 数据库不可用（{ $cause }）。请重试；如果问题持续，请联系管理员。
store-newer = 数据由较新的 depute 写入（格式 { $found }，当前版本最高支持 { $known }）。请升级 depute。
    .member = 数据由较新的 depute 写入。请联系管理员升级。
store-bad-url = 数据库地址无效（{ $cause }）。请写成 postgres://user:password@host/name。
store-bad-certificate = 无法读取 sslrootcert { $file }（{ $cause }）。它必须是 PEM 文件。
store-in-use = 另一个 depute 正在使用这些数据，请先停止它。
store-not-empty = { $database } 中已有数据，请指定一个空数据库。
