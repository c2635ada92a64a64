"""What only released notebooks and pickles still need. Nothing else imports this folder.

It is on the package's search path, so ``whitebook.prose`` finds ``compat/prose.py``.
"""
