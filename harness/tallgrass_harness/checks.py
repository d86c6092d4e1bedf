def check(rom: object) -> list[object]:
    return []
