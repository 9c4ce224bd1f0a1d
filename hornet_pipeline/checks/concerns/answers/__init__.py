"""What the rule on copied answers knows: the cases, the new code's literals, and how that code behaves."""
