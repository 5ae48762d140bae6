//! Pins the forward pass to what other runtimes compute from the same models.

use std::path::{Path, PathBuf};

use wellkept_encoder::{ENGLISH, Encoder, Hub, MULTILINGUAL, Published, RERANKER, Reranker};

fn fetch(model: &Published) -> PathBuf {
    let models = Path::new(env!("CARGO_TARGET_TMPDIR")).join("wellkept/models");
    let hub = Hub::new(std::env::var("HF_ENDPOINT").ok().as_deref(), None);
    model.download(&hub, &models, |_| {}).unwrap();
    model.folder(&models)
}

fn assert_close(found: impl IntoIterator<Item = f32>, expected: &[f32], tolerance: f32) {
    let found: Vec<f32> = found.into_iter().collect();
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < tolerance), "{found:?} is not {expected:?}");
}

#[test]
#[ignore = "downloads a model"]
fn vectors_match_onnx_runtime_alone_and_in_a_batch() {
    let long = "far too long ".repeat(500);
    let texts = ["Kesteven missed the delivery window on the 14th.", "Café 東京 🙂 parse_http_header", &long];
    let every_64th = [
        [0.01989, -0.07309, 0.00659, -0.04386, -0.04554, 0.04657],
        [0.03537, 0.00718, 0.00743, 0.03842, -0.00293, 0.01965],
        [0.06886, -0.08279, -0.02318, -0.01805, 0.00082, -0.03690],
    ];
    let encoder = Encoder::open(&fetch(&ENGLISH)).unwrap();
    for ((text, batched), expected) in texts.iter().zip(encoder.embed(&texts).unwrap()).zip(every_64th) {
        let exact = encoder.embed_questions(&[text]).unwrap().remove(0);
        assert_close(exact.iter().copied().step_by(64), &expected, 2e-5);
        assert!(exact.iter().zip(&batched).map(|(a, b)| a * b).sum::<f32>() > 0.99, "{text}");
        assert_close(encoder.embed(&[text]).unwrap().remove(0), &batched, 1e-6);
    }
}

#[test]
#[ignore = "downloads a model"]
fn reranker_gives_the_scores_on_its_model_card() {
    let passages = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
        "Berlin is well known for its museums.",
    ];
    let scores = Reranker::open(&fetch(&RERANKER)).unwrap().score("How many people live in Berlin?", &passages);
    assert_close(scores.unwrap(), &[8.607_138, -4.320_078], 0.3);
}

#[test]
#[ignore = "downloads a model"]
fn multilingual_model_brings_translations_together() {
    let texts =
        ["The supplier delivered late.", "Der Lieferant hat zu spät geliefert.", "供应商交货晚了。", "I like tea."];
    let vectors = Encoder::open(&fetch(&MULTILINGUAL)).unwrap().embed(&texts).unwrap();
    let cosines: Vec<f32> =
        vectors.iter().map(|other| other.iter().zip(&vectors[0]).map(|(a, b)| a * b).sum()).collect();
    assert!(cosines[1] > 0.85 && cosines[2] > 0.85 && cosines[3] < 0.3, "{cosines:?}");
}

#[test]
#[ignore = "downloads a model"]
fn the_vocabulary_tells_words_from_misspellings() {
    let encoder = Encoder::open(&fetch(&ENGLISH)).unwrap();
    assert!(encoder.knows("Horse") && encoder.knows("bicycles"));
    assert!(!encoder.knows("delivrey") && !encoder.knows("seperate"));
}

#[test]
fn a_folder_with_another_kind_of_model_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("config.json"), r#"{"model_type": "mpnet"}"#).unwrap();
    let error = Encoder::open(folder.path()).err().unwrap().to_string();
    assert!(error.contains("config.json") && error.contains("only BERT models"), "{error}");
}
