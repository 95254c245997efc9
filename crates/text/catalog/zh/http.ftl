### Errors of the HTTP server, and what the chat endpoint says.

http-unknown-token = 令牌缺失或无效。请发送 `Authorization: Bearer TOKEN`，令牌可向本服务器的管理员索取。
http-foreign-host = 此控制台只接受 localhost 的请求，请使用它显示的地址。
http-too-many-requests = 你已有 { $limit } 个请求在进行，请等其中一个结束。
http-too-many-streams = 你已有 { $limit } 个事件流在进行，请等其中一个结束。
http-too-many-uploads = 你已有 { $limit } 个上传在进行，请等其中一个结束。
http-too-many-downloads = 你已有 { $limit } 个链接下载在进行，请等其中一个结束。
http-too-many-large-chats = 你已有 { $limit } 个大型对话请求在进行，请等其中一个结束。
http-approval-gone = 这条命令已不再等待答复。
http-internal = 服务器处理此请求时出错，请让管理员查看日志。
http-not-ready = 数据库不可用，请查看服务器日志。
http-no-route = 没有这个接口，请查看 /openapi.json。
http-wrong-method = 此接口不支持 { $method }，请查看 Allow 响应头。
http-too-many-connections = 服务器的连接数已满，请稍后再试。
http-body-not-object = 请求体必须是 JSON 对象，请查看 /openapi.json。
http-body-too-large = 请求体最多 { $limit } 字节，请减少内容。
http-body-timeout = 请求体没有在 { $seconds } 秒内送达，请重新发送。
http-header-not-utf8 = 请求头 { $name } 必须是 UTF-8。
http-malformed = 请求的 { $part } 格式有误（{ $cause }），请查看 /openapi.json。
http-no-forwarded-user = 此令牌需要请求头 { $header }。请在启动 Open WebUI 时设置 ENABLE_FORWARD_USER_INFO_HEADERS=true。
http-bad-forwarded-user = 请求头 { $header } 只能包含字母、数字、- 和 _。
http-bad-last-event = Last-Event-ID 必须是事件的 id，即一个数字。
http-unreadable-file = 无法读取 { $path }：{ $cause }。
http-link-gone = 链接已过期，或文件已不存在。请重新索取该文件。
http-metrics-token = 请在 config.toml 的 [server] 中设置 metrics_token，并以 `Authorization: Bearer TOKEN` 发送。
    .member = 读取指标需要服务器的 metrics_token，以 `Authorization: Bearer TOKEN` 发送。请向管理员索取。
http-bad-page-limit = 每页的 limit 必须在 1 到 { $most } 之间。
http-chat-no-question = messages 必须以一条非空的用户消息结尾。
http-chat-too-many-files = 一条消息最多可以带 { $most } 个图片和文件。
http-chat-bad-attachment = 图片或文件必须以 Base64 的 data: URL 发送，不会获取链接或 file_id。
