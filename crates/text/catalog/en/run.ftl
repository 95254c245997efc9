### Where a run stands, and why it ended.

