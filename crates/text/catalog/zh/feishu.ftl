### Feishu's messages and cards.

