"""A rigid body on four sprung wheels. Its mass is 1, so forces are accelerations.

Only + - * / and square roots are used, which give the same bits on every machine.
"""
