//! Runs the PyTorch trainer, which travels inside this program.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::recipe::{Network, Recipe};
use crate::work;

/// A network's input is `(level - PIXEL_MEAN) / PIXEL_STD`.
pub const PIXEL_MEAN: f32 = 128.0;
/// See [`PIXEL_MEAN`].
pub const PIXEL_STD: f32 = 64.0;
/// The trained network, in its folder.
pub const ONNX: &str = "network.onnx";
/// Its float weights, from which another run can start.
const WEIGHTS: &str = "weights.safetensors";

#[derive(rust_embed::Embed)]
#[folder = "train"]
#[include = "pyproject.toml"]
#[include = "fovea_train/*.py"]
struct Sources;

/// Plans the networks of one recipe.
pub struct Trainer<'a> {
    /// The recipe.
    pub recipe: &'a Recipe,
    /// The folder that holds every stage's folder.
    pub work: &'a Path,
    /// The folder of prepared pictures.
    pub pictures: &'a Path,
}

impl Trainer<'_> {
    /// Describes each round of a network's training in a folder of its own. The last one will
    /// hold the finished network.
    pub fn plan(&self, network: &Network, teacher: Option<&PathBuf>) -> Result<Vec<PathBuf>> {
        // Relative, so that the folder can move to a faster machine and back.
        let sibling = |folder: &Path| Path::new("..").join(folder.file_name().unwrap_or_default());
        let mut folders: Vec<PathBuf> = Vec::new();
        let stored = network.start_from.as_deref().map(|file| self.keep(file));
        let mut start = stored.transpose()?;
        let is_shipped = self
            .recipe
            .networks
            .iter()
            .any(|it| std::ptr::eq(it, network));
        for training in network.rounds() {
            let job = json!({
                "architecture": network.name,
                "training": training,
                "size": self.recipe.preprocess.size(),
                "outputs": self.recipe.outputs,
                "pixel_mean": PIXEL_MEAN,
                "pixel_std": PIXEL_STD,
                "pictures": sibling(self.pictures),
                "teacher": teacher.map(|folder| sibling(folder)),
                "is_shipped": is_shipped,
                "start_from": start.map(|folder| sibling(&folder).join(WEIGHTS)),
            });
            let folder = work::folder(self.work, &network.name, &job)?;
            work::write(&folder.join("job.json"), &serde_json::to_vec_pretty(&job)?)?;
            start = Some(folder.clone());
            folders.push(folder);
        }
        Ok(folders)
    }

    /// Copies stored weights into a folder named for their content.
    fn keep(&self, file: &Path) -> Result<PathBuf> {
        let weights = std::fs::read(file)
            .with_context(|| format!("cannot read the weights {}", file.display()))?;
        let folder = work::folder(self.work, "start", &blake3::hash(&weights).to_string())?;
        work::cached(&folder.join(WEIGHTS), || Ok(weights))?;
        Ok(folder)
    }
}

/// Where and with what the trainer runs.
#[derive(Clone, Copy)]
pub struct Python<'a> {
    /// The folder that holds every stage's folder.
    pub work: &'a Path,
    /// An interpreter that has the trainer's packages. Without one, uv installs them.
    pub interpreter: Option<&'a Path>,
}

impl Python<'_> {
    /// Has a module train what was planned in each folder in turn, from its checkpoint if it has one.
    pub fn run(&self, module: &str, folders: &[&PathBuf]) -> Result<()> {
        for folder in folders {
            log::info!("training in {}", folder.display());
        }
        let project = self.work.join("trainer");
        std::fs::create_dir_all(project.join("fovea_train"))?;
        for name in Sources::iter() {
            let source = Sources::get(&name).expect("it was listed").data;
            // Another run may share the work folder.
            let path = project.join(&*name);
            if !std::fs::read(&path).is_ok_and(|old| old == *source) {
                work::write(&path, &source)?;
            }
        }
        let mut command = Command::new(self.interpreter.unwrap_or("uv".as_ref()));
        if self.interpreter.is_none() {
            command
                .args(["run", "--project"])
                .arg(&project)
                .arg("python");
        }
        command
            .args(["-m", module])
            .args(folders)
            .env("PYTHONPATH", &project);
        // Otherwise glibc maps and zeroes every large tensor afresh, which slows a CPU badly.
        command.env(
            "GLIBC_TUNABLES",
            "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=0x4000000000:glibc.malloc.hugetlb=1",
        );
        let program = command.get_program().display().to_string();
        let status = command
            .status()
            .with_context(|| format!("cannot start {program}: install uv, or give --python"))?;
        ensure!(
            status.success(),
            "the trainer stopped ({status}); the same command resumes it"
        );
        Ok(())
    }
}

/// Whether the training planned in a folder has finished.
pub fn is_trained(folder: &Path) -> bool {
    folder.join(ONNX).exists()
}
