//! Clang's offload bundles, plain and compressed.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use object::Bytes;

pub const MAGIC: &str = "__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";
const CUT_OFF: &str = "an offload bundle is damaged or cut off";
const LARGEST_UNPACKED: u64 = 4 << 30;

type Visit<'v> = dyn FnMut(&str, &[u8]) -> Result<()> + 'v;

pub fn is_bundle(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC.as_bytes()) || bytes.starts_with(COMPRESSED_MAGIC)
}

/// A library has a bundle for each of its source files, one after another with zeros between.
pub fn for_each_entry(mut bytes: &[u8], visit: &mut Visit<'_>) -> Result<()> {
    while !bytes.is_empty() {
        ensure!(is_bundle(bytes), CUT_OFF);
        let size = if bytes.starts_with(COMPRESSED_MAGIC) {
            let (unpacked, size) = unpack(bytes)?;
            visit("", &unpacked)?;
            size
        } else {
            read_plain(bytes, visit)?
        };
        let padding = bytes[size..].iter().take_while(|byte| **byte == 0).count();
        bytes = &bytes[size + padding..];
    }
    Ok(())
}

/// Gives the bundle's size.
fn read_plain(bundle: &[u8], visit: &mut Visit<'_>) -> Result<usize> {
    let mut header = Bytes(&bundle[MAGIC.len()..]);
    let mut end = 0;
    for _ in 0..number(&mut header, 8)? {
        let (offset, size) = (number(&mut header, 8)?, number(&mut header, 8)?);
        let label_size = number(&mut header, 8)?;
        let label = header.read_bytes(label_size).ok().context(CUT_OFF)?;
        let entry = Bytes(bundle).read_bytes_at(offset, size);
        let entry = entry.ok().context(CUT_OFF)?;
        visit(&String::from_utf8_lossy(label.0), entry.0)?;
        end = end.max(offset + size);
    }
    Ok(end.max(bundle.len() - header.len()))
}

/// Gives the plain bundle, and the size of the compressed one.
fn unpack(bundle: &[u8]) -> Result<(Vec<u8>, usize)> {
    let mut rest = Bytes(&bundle[COMPRESSED_MAGIC.len()..]);
    let (version, method) = (number(&mut rest, 2)?, number(&mut rest, 2)?);
    let (size, unpacked_size) = match version {
        1 => (bundle.len(), number(&mut rest, 4)?),
        2 => (number(&mut rest, 4)?, number(&mut rest, 4)?),
        3 => (number(&mut rest, 8)?, number(&mut rest, 8)?),
        _ => bail!("version {version} of compressed offload bundles is not supported"),
    };
    let _hash = number(&mut rest, 8)?;
    let packed = bundle.get(bundle.len() - rest.len()..size);
    let packed = packed.context(CUT_OFF)?;
    ensure!(
        unpacked_size as u64 <= LARGEST_UNPACKED,
        "an offload bundle unpacks to over 4 GiB"
    );
    let mut unpacked = Vec::new();
    let reader: Box<dyn Read> = match method {
        0 => Box::new(flate2::read::ZlibDecoder::new(packed)),
        1 => Box::new(ruzstd::decoding::StreamingDecoder::new(packed).context(CUT_OFF)?),
        _ => bail!("an offload bundle has the unknown compression method {method}"),
    };
    let mut reader = reader.take(unpacked_size as u64);
    reader.read_to_end(&mut unpacked).context(CUT_OFF)?;
    ensure!(unpacked.len() == unpacked_size, CUT_OFF);
    Ok((unpacked, size))
}

fn number(bytes: &mut Bytes<'_>, size: usize) -> Result<usize> {
    let field = bytes.read_bytes(size).ok().context(CUT_OFF)?;
    let shift_in = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
    Ok(usize::try_from(field.0.iter().rev().fold(0, shift_in))?)
}
