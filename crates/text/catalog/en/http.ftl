### Errors of the HTTP server, and what the chat endpoint says.

http-unknown-token = The token is missing or unknown; send `Authorization: Bearer TOKEN`, with a token from this server's operator.
http-foreign-host = This console answers only to localhost; use the address that it printed.
http-too-many-requests = You have { $limit } requests open; let one end first.
http-too-many-streams = You have { $limit } event streams open; let one end first.
http-too-many-uploads = You have { $limit } uploads open; let one end first.
http-too-many-downloads = You have { $limit } downloads by link open; let one end first.
http-too-many-large-chats = You have { $limit } large chat requests open; let one end first.
http-approval-gone = That command no longer waits for an answer.
http-internal = The server broke down on this request; ask its operator to look at the log.
http-not-ready = The database cannot be used; see the server's log.
http-no-route = There is no such route; see /openapi.json.
http-wrong-method = This route does not take { $method }; see the Allow header.
http-too-many-connections = The server has all the connections that it takes; try again shortly.
http-body-not-object = The body must be a JSON object; see /openapi.json.
http-body-too-large = The body may have { $limit } bytes; send less.
http-body-timeout = The body did not arrive within { $seconds }s; send it again.
http-header-not-utf8 = The header { $name } must be UTF-8.
http-malformed = The { $part } is malformed ({ $cause }); see /openapi.json.
http-no-forwarded-user = This token needs the header { $header }; start Open WebUI with ENABLE_FORWARD_USER_INFO_HEADERS=true.
http-bad-forwarded-user = The header { $header } may hold only letters, digits, - and _.
http-bad-last-event = Last-Event-ID must be the id of an event, which is a number.
http-unreadable-file = Cannot read { $path }: { $cause }.
http-link-gone = This link has expired, or its file is gone; ask for the file again.
http-metrics-token = Set metrics_token under [server] in config.toml, and send it as `Authorization: Bearer TOKEN`.
    .member = The metrics need the server's metrics_token, sent as `Authorization: Bearer TOKEN`; ask your operator for it.
http-bad-page-limit = A page's limit is from 1 to { $most }.
http-chat-no-question = The messages must end with one from the user that is not empty.
http-chat-too-many-files = A message may have { $most } images and files.
http-chat-bad-attachment = An image or file must come as a Base64 data: URL; no link or file_id is fetched.
