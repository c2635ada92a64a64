"""Arrays in, arrays out.

To follow a whitening, read ``moments``, ``principal``, ``whitening`` and ``shaping`` in that order.
``isotropy``, ``sts`` and ``frequency`` are the measures.
"""
