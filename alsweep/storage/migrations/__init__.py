"""Turns what a released alsweep stored into today's form, as it is read.

No other code knows that there were earlier releases. `tests/released` has what each one stored.
"""
