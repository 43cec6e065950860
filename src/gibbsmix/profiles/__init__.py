"""Who the rows with each label are, in figures and in words."""
