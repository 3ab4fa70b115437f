"""A rigid body on four sprung wheels. Forces are accelerations: mass counts only between cars.

Only + - * / and square roots are used, which give the same bits on every machine.
"""
