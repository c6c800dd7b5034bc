//! A model pack: one tar file of a manifest, the graphs, and a checksum over them all.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use serde::Deserialize;

use super::manifest::{FORMAT, Manifest};
use crate::capture::read_file;

const MANIFEST: &str = "manifest.json";
const CHECKSUM: &str = "checksum.blake3";

/// A verified model pack.
///
/// ```
/// use fovea_screening::model::{Kind, Pack};
///
/// // A copy of the built-in pack that keeps only its first network.
/// let built_in = Pack::embedded()?;
/// let mut manifest = built_in.manifest.clone();
/// manifest.networks.truncate(1);
/// let file = tempfile::NamedTempFile::new()?;
/// std::fs::write(&file, Pack::write(&manifest, &[built_in.graph(0)])?)?;
///
/// let pack = Pack::open(file.path())?;
/// assert_eq!(pack.manifest.kind, Kind::Clinical);
/// assert_ne!(pack.id(), built_in.id());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Pack {
    /// What the pack says about itself.
    pub manifest: Manifest,
    origin: String,
    checksum: String,
    bytes: Cow<'static, [u8]>,
    graphs: Vec<Range<usize>>,
}

/// A pack that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("model pack {pack} {problem}")]
pub struct PackError {
    /// The pack's path.
    pub pack: String,
    /// What is wrong with it.
    pub problem: PackProblem,
}

/// What is wrong with a pack.
#[derive(Debug, thiserror::Error)]
pub enum PackProblem {
    /// Its file could not be read.
    #[error("cannot be opened: {0}")]
    Unreadable(String),
    /// It was cut or changed after it was written.
    #[error("is corrupt or not a pack: {0}")]
    Corrupt(String),
    /// A later release wrote it.
    #[error("has format {0}, newer than the format {FORMAT} that this Fovea reads: upgrade Fovea")]
    Newer(u32),
    /// It is as written, but makes no sense.
    #[error("is invalid: {0}")]
    Invalid(String),
}

impl Pack {
    /// The pack inside the binary.
    pub fn embedded() -> Result<Self, PackError> {
        Self::from_bytes(
            "(built in)",
            Cow::Borrowed(include_bytes!("../screening.fovea")),
        )
    }

    /// Reads and verifies a pack.
    pub fn open(path: &Path) -> Result<Self, PackError> {
        let pack = path.display().to_string();
        match read_file(path) {
            Ok(bytes) => Self::from_bytes(&pack, bytes.into()),
            Err(error) => Err(PackError {
                pack,
                problem: PackProblem::Unreadable(error.to_string()),
            }),
        }
    }

    /// Verifies a pack in memory; `origin` names it in errors.
    pub fn from_bytes(origin: &str, bytes: Cow<'static, [u8]>) -> Result<Self, PackError> {
        Self::verify(origin, bytes).map_err(|problem| PackError {
            pack: origin.into(),
            problem,
        })
    }

    /// The bytes of a pack with one NNEF graph for each of the manifest's networks.
    pub fn write(manifest: &Manifest, graphs: &[&[u8]]) -> std::io::Result<Vec<u8>> {
        fn append(
            archive: &mut tar::Builder<Vec<u8>>,
            name: &str,
            content: &[u8],
        ) -> std::io::Result<()> {
            let mut header = tar::Header::new_ustar();
            header.set_mode(0o644);
            header.set_size(content.len() as u64);
            archive.append_data(&mut header, name, content)
        }
        // One that was read from an earlier format has gained fields.
        let format = manifest.format.max(FORMAT);
        let manifest = &Manifest {
            format,
            ..manifest.clone()
        };
        let mut archive = tar::Builder::new(Vec::new());
        append(
            &mut archive,
            MANIFEST,
            &serde_json::to_vec_pretty(manifest)?,
        )?;
        for (network, graph) in manifest.networks.iter().zip(graphs) {
            append(&mut archive, &graph_file(&network.name), graph)?;
        }
        let checksum = blake3::hash(archive.get_ref()).to_hex();
        append(&mut archive, CHECKSUM, checksum.as_bytes())?;
        archive.into_inner()
    }

    /// The pack's name and the start of its checksum, which tell any two packs apart.
    pub fn id(&self) -> String {
        format!("{}@{}", self.manifest.name, &self.checksum[..12])
    }

    /// The length of its file.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Whether its decision is not for patients.
    pub fn is_research(&self) -> bool {
        self.manifest.is_research()
    }

    /// The NNEF archive of the manifest's network at `index`.
    pub fn graph(&self, index: usize) -> &[u8] {
        &self.bytes[self.graphs[index].clone()]
    }

    pub(super) fn invalid(&self, why: String) -> PackError {
        PackError {
            pack: self.origin.clone(),
            problem: PackProblem::Invalid(why),
        }
    }

    fn verify(origin: &str, bytes: Cow<'static, [u8]>) -> Result<Self, PackProblem> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let corrupt = |why: &str| PackProblem::Corrupt(why.into());
        let members = members(&bytes).ok_or_else(|| corrupt("it is not a whole tar archive"))?;
        let member = |name: &str| {
            members
                .get(name)
                .cloned()
                .ok_or_else(|| corrupt(&format!("it has no {name}")))
        };
        let manifest = &bytes[member(MANIFEST)?];
        // Before the checksum, which a later format may compute differently.
        if let Ok(Version { format }) = serde_json::from_slice(manifest)
            && format > FORMAT
        {
            return Err(PackProblem::Newer(format));
        }
        let stated = member(CHECKSUM)?;
        let covered = stated.start - size_of::<tar::Header>();
        let checksum = blake3::hash(&bytes[..covered]).to_hex().to_string();
        if checksum.as_bytes() != &bytes[stated] {
            return Err(corrupt("its checksum does not match"));
        }
        let manifest =
            Manifest::parse(manifest).map_err(|error| PackProblem::Invalid(error.to_string()))?;
        manifest.check().map_err(PackProblem::Invalid)?;
        let graphs = manifest
            .networks
            .iter()
            .map(|network| member(&graph_file(&network.name)));
        let graphs = graphs.collect::<Result<_, _>>()?;
        Ok(Self {
            manifest,
            origin: origin.into(),
            checksum,
            bytes,
            graphs,
        })
    }
}

fn graph_file(network: &str) -> String {
    format!("{network}.nnef.tar")
}

/// Where each file lies, up to the checksum: nothing after it is covered.
fn members(bytes: &[u8]) -> Option<BTreeMap<String, Range<usize>>> {
    let mut members = BTreeMap::new();
    for entry in tar::Archive::new(std::io::Cursor::new(bytes))
        .entries_with_seek()
        .ok()?
    {
        let entry = entry.ok()?;
        let start = usize::try_from(entry.raw_file_position()).ok()?;
        let end = start
            .checked_add(entry.size().try_into().ok()?)
            .filter(|&end| end <= bytes.len())?;
        members.insert(entry.path().ok()?.to_str()?.to_owned(), start..end);
        if members.contains_key(CHECKSUM) {
            break;
        }
    }
    Some(members)
}
