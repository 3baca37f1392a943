"""Results drawn for people and tools: terminal text, Markdown, JUnit and HTML."""
