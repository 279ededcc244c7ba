"""`alsweep advise`: a race between ways of labelling, on a labelled sample."""
