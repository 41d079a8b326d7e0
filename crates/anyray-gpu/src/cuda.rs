//! CUDA's view of the GPUs. Job schedulers hand cards out through `CUDA_VISIBLE_DEVICES`, which Vulkan ignores, and
//! only CUDA's driver knows which card a number stands for.

pub const VARIABLE: &str = "CUDA_VISIBLE_DEVICES";
const NVIDIA: u32 = 0x10de;

/// What both CUDA and Vulkan call a card.
type Uuid = [u8; 16];

pub fn is_nvidia(adapter: &wgpu::Adapter) -> bool {
    adapter.get_info().vendor == NVIDIA
}

/// For each device that CUDA shows this process, in its order, the index of its adapter if it has one. `None` if there
/// is no CUDA driver to ask.
pub fn devices_among(adapters: &[wgpu::Adapter]) -> Option<Vec<Option<usize>>> {
    let uuids: Vec<_> = adapters.iter().map(driver::uuid_of).collect();
    Some(driver::devices()?.into_iter().map(|device| uuids.iter().position(|&uuid| uuid == Some(device))).collect())
}

/// The indices of the adapters that are left when CUDA's `devices` stand in for NVIDIA's, and come first.
pub fn visible(is_nvidia: &[bool], devices: &[Option<usize>]) -> Vec<usize> {
    let others = (0..is_nvidia.len()).filter(|&index| !is_nvidia[index] && !devices.contains(&Some(index)));
    devices.iter().flatten().copied().chain(others).collect()
}

#[cfg(all(feature = "backends", any(target_os = "linux", windows)))]
#[expect(unsafe_code, reason = "both drivers are asked through their C interfaces")]
mod driver {
    use std::{ffi::c_int, sync::LazyLock};

    use ash::vk;
    use libloading::Library;

    use super::Uuid;

    const SUCCESS: c_int = 0;
    /// What CUDA says when the variable hides every card, and when it names one twice.
    const NO_DEVICE: c_int = 100;
    const INVALID_DEVICE: c_int = 101;

    /// Never unloaded, since the driver starts threads.
    static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| {
        // SAFETY: NVIDIA's driver is made to be loaded at run time.
        unsafe { Library::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" }) }.ok()
    });

    pub fn devices() -> Option<Vec<Uuid>> {
        let library = LIBRARY.as_ref()?;
        // SAFETY: These are the signatures in cuda.h, and each pointer is to a local of the type that it declares.
        unsafe {
            let init = library.get::<unsafe extern "system" fn(u32) -> c_int>("cuInit").ok()?;
            let get = library.get::<unsafe extern "system" fn(*mut c_int, c_int) -> c_int>("cuDeviceGet").ok()?;
            let name = library.get::<unsafe extern "system" fn(*mut Uuid, c_int) -> c_int>("cuDeviceGetUuid").ok()?;
            let uuid_of = |ordinal| {
                let (mut device, mut uuid) = (0, Uuid::default());
                (get(&raw mut device, ordinal) == SUCCESS && name(&raw mut uuid, device) == SUCCESS).then_some(uuid)
            };
            match init(0) {
                SUCCESS => Some((0..).map_while(uuid_of).collect()),
                NO_DEVICE | INVALID_DEVICE => Some(Vec::new()),
                _ => None,
            }
        }
    }

    pub fn uuid_of(adapter: &wgpu::Adapter) -> Option<Uuid> {
        let mut ids = vk::PhysicalDeviceIDProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut ids);
        // SAFETY: The handles are the adapter's own and are only read. The call is part of Vulkan 1.1.
        unsafe {
            let adapter = adapter.as_hal::<wgpu::hal::api::Vulkan>()?;
            let instance = adapter.shared_instance();
            if instance.instance_api_version() < vk::API_VERSION_1_1 {
                return None;
            }
            instance.raw_instance().get_physical_device_properties2(adapter.raw_physical_device(), &mut properties);
        }
        Some(ids.device_uuid)
    }
}

#[cfg(not(all(feature = "backends", any(target_os = "linux", windows))))]
mod driver {
    use super::Uuid;

    pub fn devices() -> Option<Vec<Uuid>> {
        None
    }

    pub fn uuid_of(_: &wgpu::Adapter) -> Option<Uuid> {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::visible;

    #[test]
    fn cudas_cards_come_first_in_its_order_and_other_nvidia_cards_are_hidden() {
        let is_nvidia = [true, false, true, true, false];
        assert_eq!(visible(&is_nvidia, &[Some(3), None, Some(0)]), [3, 0, 1, 4]);
        assert_eq!(visible(&is_nvidia, &[]), [1, 4]);
    }
}
