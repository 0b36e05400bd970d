"""Where bytes come from: cards, downloads, wheels, archives and memory."""
