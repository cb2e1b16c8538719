"""The database: tables, queries and migrations. Every function takes the connection of its caller's transaction."""
