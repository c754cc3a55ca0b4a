"""One module a topic. Every call imports them all, so they import only click at the top."""
