//! The processor that an ELF header names.

/// By the low byte of `e_flags`, eight to a row. A dash is a number that is not assigned.
#[rustfmt::skip]
const PROCESSORS: [(u32, &str); 11] = [
    (0x00, "- r600 r630 rs880 rv670 rv710 rv730 rv770"),
    (0x08, "cedar cypress juniper redwood sumo barts caicos cayman"),
    (0x10, "turks"),
    (0x20, "gfx600 gfx601 gfx700 gfx701 gfx702 gfx703 gfx704"),
    (0x28, "gfx801 gfx802 gfx803 gfx810 gfx900 gfx902 gfx904 gfx906"),
    (0x30, "gfx908 gfx909 gfx90c gfx1010 gfx1011 gfx1012 gfx1030 gfx1031"),
    (0x38, "gfx1032 gfx1033 gfx602 gfx705 gfx805 gfx1035 gfx1034 gfx90a"),
    (0x40, "gfx940 gfx1100 gfx1013 gfx1150 gfx1103 gfx1036 gfx1101 gfx1102"),
    (0x48, "gfx1200 gfx1250 gfx1151 gfx941 gfx942 - gfx1201 gfx950"),
    (0x50, "- gfx9-generic gfx10-1-generic gfx10-3-generic gfx11-generic gfx1152"),
    (0x58, "gfx1153 gfx12-generic gfx1251 - - - - gfx9-4-generic"),
];

pub fn processor_name(flags: u32) -> Option<&'static str> {
    let (_, row) = PROCESSORS
        .iter()
        .find(|(first, _)| *first == flags & 0xf8)?;
    let name = row.split(' ').nth(flags as usize & 7);
    name.filter(|name| *name != "-")
}
