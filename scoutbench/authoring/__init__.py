"""What an author does before a scout is saved: exploring the data, and tuning a draft."""
