"""Types and rules. Nothing here touches a file, a database or the network."""
