"""The rule on hard-coded answers: the cases that the checks ask about, the new literals, and how the code behaves."""
