import pickle


def through_shared_memory(value):
    """A copy whose arrays are read-only views of the original's, as Ray's object store gives."""
    buffers = []
    data = pickle.dumps(value, 5, buffer_callback=buffers.append)
    return pickle.loads(data, buffers=[each.raw().toreadonly() for each in buffers])
