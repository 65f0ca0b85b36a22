from wildear.recordings.writer import writing_like


def write_like(recording, path, blocks, *, note):
    with writing_like(recording, path, note=note) as write:
        for block in blocks:
            write(block)
