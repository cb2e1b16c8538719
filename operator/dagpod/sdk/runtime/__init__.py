"""What a task uses while it runs. Every task Pod imports part of it, so heavy libraries are imported where used."""
