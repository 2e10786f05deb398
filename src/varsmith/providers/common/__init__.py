"""What providers share: HTTP, the retry policy, SQL, and drafts of imported stacks."""
