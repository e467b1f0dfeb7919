"""Our agents, offered to other programs over their own protocols."""
