### Sessions and the messages that are sent to them.

session-missing = 没有会话“{ $name }”。请查看会话列表，或发一条消息来创建它。
