"""Has a language model vote on a session's rows, through an OpenAI-compatible server."""
