"""The database: its tables, and arrays and files kept in it."""
