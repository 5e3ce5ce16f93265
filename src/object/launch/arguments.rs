//! Lays out a kernel's arguments: the user's, and the hidden ones.

use anyhow::{Context, Result, bail, ensure};

use super::grid::Grid;
use super::memory::QUEUE;
use crate::object::Kernel;
use crate::object::metadata::Parameter;
use crate::state::{PRIVATE_APERTURE, SHARED_APERTURE};

const MOST_BYTES: usize = 1 << 20;
/// For memory whose type is not known: that of OpenCL's `float4`.
const LOCAL_ALIGNMENT: u32 = 16;

#[derive(Clone)]
pub enum Argument {
    /// A pointer to global memory, which is zero after `contents`.
    Buffer {
        size: u64,
        contents: Vec<u8>,
    },
    /// A pointer to this many bytes of LDS.
    Local(u32),
    /// It also does for a narrower parameter that can hold it.
    Word(u32),
    Bytes(Vec<u8>),
}

pub struct Layout {
    pub bytes: Vec<u8>,
    /// The kernel's own, and its arguments'.
    pub lds_size: u64,
}

impl Layout {
    /// `addresses` has one for each argument, which matters if that is a buffer.
    pub fn new(
        kernel: &Kernel,
        grid: &Grid,
        arguments: &[Argument],
        addresses: &[u64],
    ) -> Result<Layout> {
        let mut layout = Layout {
            bytes: Vec::new(),
            lds_size: kernel.descriptor.lds_size.into(),
        };
        let metadata = kernel.metadata.as_ref();
        let size = metadata.map_or(kernel.descriptor.arguments_size, |m| m.arguments_size);
        let parameters = metadata.and_then(|metadata| match &metadata.parameters {
            None if size == 0 => Some(&[][..]),
            parameters => parameters.as_deref(),
        });
        match parameters {
            Some(parameters) => {
                let (hidden, explicit): (Vec<_>, Vec<_>) =
                    (parameters.iter()).partition(|p| p.kind.starts_with("hidden_"));
                layout.put_explicit(&explicit, arguments, addresses)?;
                let dynamic_lds = layout.lds_size - u64::from(kernel.descriptor.lds_size);
                for parameter in hidden {
                    let value = hidden_value(&parameter.kind, grid, dynamic_lds);
                    let size = 8.min(parameter.size as usize);
                    layout.put(parameter.offset as usize, &value.to_le_bytes()[..size])?;
                }
            }
            None => layout.put_undeclared(kernel, grid, arguments, addresses, size)?,
        }
        let preloaded = 4 * kernel.descriptor.preloaded_words().end;
        layout.put(preloaded.max(size as usize), &[])?;
        Ok(layout)
    }

    fn put_explicit(
        &mut self,
        parameters: &[&Parameter],
        mut arguments: &[Argument],
        addresses: &[u64],
    ) -> Result<()> {
        // HIP's dynamic LDS has no parameter, and follows the kernel's own.
        if let [declared @ .., Argument::Local(size)] = arguments
            && declared.len() == parameters.len()
        {
            self.allocate_lds(*size, LOCAL_ALIGNMENT);
            arguments = declared;
        }
        if arguments.len() != parameters.len() {
            let wanted: Vec<String> = parameters.iter().map(|p| describe(p)).collect();
            let (wanted, count) = (wanted.join(", "), parameters.len());
            bail!(
                "the kernel's parameters are ({wanted}): it takes {count} of --arg, not {}",
                arguments.len()
            );
        }
        for (index, (parameter, argument)) in parameters.iter().zip(arguments).enumerate() {
            let value = self.value(parameter, argument, addresses[index]);
            let value = value.with_context(|| {
                let (number, wanted) = (index + 1, describe(parameter));
                format!("argument {number} does not match its parameter, {wanted}")
            })?;
            self.put(parameter.offset as usize, &value)?;
        }
        Ok(())
    }

    fn value(
        &mut self,
        parameter: &Parameter,
        argument: &Argument,
        address: u64,
    ) -> Result<Vec<u8>> {
        let size = parameter.size as usize;
        let bytes = match (parameter.kind.as_str(), argument) {
            ("global_buffer", Argument::Buffer { .. }) => address.to_le_bytes().into(),
            ("dynamic_shared_pointer", Argument::Local(size)) => {
                let alignment = parameter.pointee_alignment.unwrap_or(LOCAL_ALIGNMENT);
                self.allocate_lds(*size, alignment).to_le_bytes().into()
            }
            ("dynamic_shared_pointer", _) => bail!("give the size of its LDS, as local:BYTES"),
            (_, Argument::Buffer { .. } | Argument::Local(_)) => {
                bail!("that is not a pointer to such memory")
            }
            ("by_value", Argument::Word(word)) if matches!(size, 1 | 2) => {
                let bits = 8 * size;
                let fits = word >> bits == 0 || word.cast_signed() >> (bits - 1) == -1;
                ensure!(fits, "{word} does not fit in {bits} bits");
                word.to_le_bytes()[..size].into()
            }
            (_, Argument::Word(word)) => word.to_le_bytes().into(),
            (_, Argument::Bytes(bytes)) => bytes.clone(),
        };
        ensure!(bytes.len() == size, "it has {} bytes", bytes.len());
        Ok(bytes)
    }

    /// With no metadata, each argument is aligned as a number or a vector of its size is.
    fn put_undeclared(
        &mut self,
        kernel: &Kernel,
        grid: &Grid,
        arguments: &[Argument],
        addresses: &[u64],
        declared_size: u32,
    ) -> Result<()> {
        let hardware = &kernel.hardware;
        if hardware.is_r600() {
            let sizes = [grid.workgroups(), grid.size, grid.block].concat();
            self.bytes
                .extend(sizes.into_iter().flat_map(u32::to_le_bytes));
        }
        let start = self.bytes.len();
        for (argument, address) in arguments.iter().zip(addresses) {
            let value: Vec<u8> = match argument {
                Argument::Buffer { .. } => address.to_le_bytes()[..hardware.pointer_size()].into(),
                Argument::Local(size) => {
                    let offset = self.allocate_lds(*size, LOCAL_ALIGNMENT);
                    offset.to_le_bytes().into()
                }
                Argument::Word(word) => word.to_le_bytes().into(),
                Argument::Bytes(bytes) => bytes.clone(),
            };
            let alignment = 1 << value.len().trailing_zeros().min(7);
            let offset = (self.bytes.len() - start).next_multiple_of(alignment);
            self.put(start + offset, &value)?;
        }
        let size = self.bytes.len();
        ensure!(
            declared_size == 0 || size <= declared_size as usize,
            "the arguments have {size} bytes, and the kernel takes {declared_size}"
        );
        if !kernel.is_for_hsa {
            // The grid's offset follows, and is zero.
            let hidden = [grid.dimensions, 0, 0, 0].map(u32::to_le_bytes);
            self.put(size.next_multiple_of(4), hidden.as_flattened())?;
        }
        Ok(())
    }

    fn allocate_lds(&mut self, size: u32, alignment: u32) -> u32 {
        let offset = self.lds_size.next_multiple_of(alignment.max(1).into());
        self.lds_size = offset + u64::from(size);
        offset as u32
    }

    fn put(&mut self, offset: usize, value: &[u8]) -> Result<()> {
        let end = offset + value.len();
        ensure!(end <= MOST_BYTES, "the kernel's arguments take over 1 MiB");
        self.bytes.resize(end.max(self.bytes.len()), 0);
        self.bytes[offset..end].copy_from_slice(value);
        Ok(())
    }
}

/// Offsets are 0, and the runtime's services, such as `printf`, are null pointers.
fn hidden_value(kind: &str, grid: &Grid, dynamic_lds: u64) -> u64 {
    let dimension = ["_x", "_y", "_z"].into_iter().enumerate();
    let mut stems = dimension.filter_map(|(at, end)| Some((kind.strip_suffix(end)?, at)));
    let (stem, at) = stems.next().unwrap_or((kind, 0));
    match stem {
        "hidden_block_count" => (grid.size[at] / grid.block[at]).into(),
        "hidden_group_size" => grid.block[at].into(),
        "hidden_remainder" => (grid.size[at] % grid.block[at]).into(),
        "hidden_grid_dims" => grid.dimensions.into(),
        "hidden_dynamic_lds_size" => dynamic_lds,
        "hidden_private_base" => PRIVATE_APERTURE >> 32,
        "hidden_shared_base" => SHARED_APERTURE >> 32,
        "hidden_queue_ptr" => QUEUE,
        _ => 0,
    }
}

fn describe(parameter: &Parameter) -> String {
    let what = match parameter.kind.as_str() {
        "global_buffer" => "a global pointer".into(),
        "dynamic_shared_pointer" => "a local pointer".into(),
        _ => format!("a value of {} bytes", parameter.size),
    };
    match &parameter.type_name {
        Some(name) => format!("`{name}`: {what}"),
        None => what,
    }
}
