"""Arrays in, numbers out: the null distribution that every test shares."""
