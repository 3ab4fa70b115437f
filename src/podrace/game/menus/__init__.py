"""The screens outside a race, and those laid over one."""
