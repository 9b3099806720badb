"""What people read: summaries, tables and plots."""
