"""Scout tasks investigate, and ship tasks deliver a change that a user has authorised."""
