"""The n-best formats that the compiled parser reads in place, line by line."""
