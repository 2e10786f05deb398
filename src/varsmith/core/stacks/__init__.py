"""A stack or a plain module folder, evaluated: its sources read, its values resolved and checked."""
