//! Normal maps of RGBA f32 texels that hold `n / 2 + 1/2`, as most bakers save them, where the filter expects `n`.

type Texel = [f32; 4];

/// Whether the vectors are nearer to unit length once the bias is taken off.
pub fn are_biased(bytes: &[u8]) -> bool {
    let error = |[x, y, z, _]: Texel| f64::from((x * x + y * y + z * z).sqrt() - 1.0).abs();
    texels(bytes).map(|texel| error(unbias(texel)) - error(texel)).sum::<f64>() < 0.0
}

pub fn signed(bytes: &[u8]) -> Vec<u8> {
    map(bytes, unbias)
}

pub fn biased(bytes: &[u8]) -> Vec<u8> {
    map(bytes, |[x, y, z, alpha]| [x / 2.0 + 0.5, y / 2.0 + 0.5, z / 2.0 + 0.5, alpha])
}

fn unbias([x, y, z, alpha]: Texel) -> Texel {
    [2.0 * x - 1.0, 2.0 * y - 1.0, 2.0 * z - 1.0, alpha]
}

fn map(bytes: &[u8], change: impl Fn(Texel) -> Texel) -> Vec<u8> {
    texels(bytes).flat_map(change).flat_map(f32::to_le_bytes).collect()
}

fn texels(bytes: &[u8]) -> impl Iterator<Item = Texel> {
    bytes.chunks(size_of::<Texel>()).map(bytemuck::pod_read_unaligned)
}
