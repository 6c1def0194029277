title: "Semantic change, grammaticalization and word difficulty"
description: >
  `all` takes two corpora from raw text through DocBins to scores. To run your own, change
  `vars` here, or on the command line: `spacy project run all . --vars.source path/to/old`.
  `evaluation` tests the measures on a benchmark that you download (see `assets`).
  `deverbal` and `learners` take `vars.corpus` through DocBins, and need en_core_web_sm.
  `tuning` makes an adapter, by default as the English one was made.
  `grading` makes the model of levels that ships with the package.

vars:
  # Any corpus that docs/input.md describes. demo:old and demo:new are State of the Union
  # addresses, which need the extra [demo].
  source: "demo:old"
  target: "demo:new"
  # The model and every other setting: see docs/settings.md.
  config: "configs/default.cfg"
  # Further options for the DocBin step, such as "--pipeline en_core_web_sm" for lemmas.
  read_options: ""
  # Further options for the analyses, such as "--key lemma".
  options: ""
  output: "output/compare"
  dataset: "assets/dwug_en"
  # For the workflows `deverbal` and `learners`.
  corpus: "demo:all"
  responses: "assets/responses.csv"
  # For the workflow `tuning`: see docs/tuning.md.
  recipe: "configs/adapter-english.cfg"
  tagged: "assets/semcor.jsonl.gz"
  wordnet: "assets/wordnet"
  adapter: "output/adapter.safetensors"
  # For the workflow `grading`: see docs/difficulty.md.
  ratings: "assets/lexicon_annotations.tsv"
  ratings_credit: "Mounica Maddela and Wei Xu. 2018. A Word-Complexity Lexicon and A Neural Readability Ranking Model for Lexical Simplification. Proceedings of EMNLP 2018, 3749-3760."
  graded: "assets/cefrj-vocabulary-profile-1.5.csv"
  graded_credit: "Yukio Tono. 2020. The CEFR-J Wordlist Version 1.5. Tokyo University of Foreign Studies."
  levels: "output/levels.json"

directories: ["assets", "corpus", "output"]

assets:
  - dest: "assets/dwug_en"
    description: >
      DWUG EN (Schlechtweg et al. 2021), or another word usage graph dataset, from the University
      of Stuttgart's Word Usage Graphs page. The SemEval-2020 Task 1 data (Schlechtweg et al.
      2020) serves as well. Unpack it here, or set vars.dataset.
  - dest: "assets/responses.csv"
    description: >
      Your learners' answers (docs/difficulty.md). For a trial, the word complexity ratings of
      Maddela and Xu (2018) can stand in for them.
  - dest: "assets/lexicon_annotations.tsv"
    description: >
      The word complexity lexicon of Maddela and Xu (2018; MIT licence), from their repository
      lexical_simplification on GitHub: 15,180 words, rated from 1 to 6 by 11 non-native speakers.
  - dest: "assets/cefrj-vocabulary-profile-1.5.csv"
    description: >
      The CEFR-J Wordlist 1.5 (Yukio Tono, Tokyo University of Foreign Studies; free with
      citation), as the Open Language Profiles project publishes it on GitHub.
  - dest: "assets/semcor.jsonl.gz"
    description: >
      Sense-tagged text, in the form that docs/tuning.md gives. SemCor 3.0 (Princeton University)
      is on Rada Mihalcea's download page at the University of Michigan, and among NLTK's data.
  - dest: "assets/wordnet"
    description: >
      The database files of WordNet 3.0 (Princeton University), from the WordNet site. Debian's
      wordnet-base and wordnet-sense-index put them in /usr/share/wordnet: set vars.wordnet.

workflows:
  all:
    - docbins
    - compare
  evaluation:
    - evaluate
  deverbal:
    - docbin
    - grammaticalize
  learners:
    - docbin
    - difficulty
  tuning:
    - tune
  grading:
    - levels

commands:
  - name: docbins
    help: "Tokenise both corpora into DocBins"
    script:
      - 'python -m spacy_semconc docbin "${vars.source}" -o corpus/source --config "${vars.config}" ${vars.read_options}'
      - 'python -m spacy_semconc docbin "${vars.target}" -o corpus/target --config "${vars.config}" ${vars.read_options}'
    outputs: ["corpus/source", "corpus/target"]
    # The demo corpora are not files, so changes to the input cannot be listed under deps.
    no_skip: true

  - name: compare
    help: "Encode the DocBins and score every word"
    script:
      - 'python -m spacy_semconc compare corpus/source corpus/target -o "${vars.output}" --config "${vars.config}" ${vars.options}'
    deps: ["corpus/source", "corpus/target", "${vars.config}"]
    outputs: ["${vars.output}/scores.tsv"]
    # Files named in the options, such as --targets, may have changed unseen.
    no_skip: true

  - name: evaluate
    help: "Set the measures against a benchmark's gold values"
    script:
      - 'python -m spacy_semconc evaluate "${vars.dataset}" -o output/evaluate --config "${vars.config}" ${vars.options}'
    # No deps, here and in `tune`: spaCy makes one path of a list that has only variables.
    outputs: ["output/evaluate/metrics.json"]
    no_skip: true

  - name: docbin
    help: "Tokenise one corpus into DocBins. The analyses parse or lemmatise what they need."
    script:
      - 'python -m spacy_semconc docbin "${vars.corpus}" -o corpus/whole --config "${vars.config}" ${vars.read_options}'
    outputs: ["corpus/whole"]
    no_skip: true

  - name: grammaticalize
    help: "Score how far the deverbal prepositions have become prepositions"
    script:
      - 'python -m spacy_semconc grammaticalize corpus/whole -o output/grammaticalize --config configs/grammaticalization.cfg ${vars.options}'
    deps: ["corpus/whole", "configs/grammaticalization.cfg"]
    outputs: ["output/grammaticalize/grammaticalization.tsv"]
    no_skip: true

  - name: difficulty
    help: "Fit learners' answers, and score how hard every word is"
    script:
      - 'python -m spacy_semconc difficulty corpus/whole "${vars.responses}" -o output/difficulty --config configs/difficulty.cfg ${vars.options}'
    deps: ["corpus/whole", "${vars.responses}", "configs/difficulty.cfg"]
    outputs: ["output/difficulty/difficulty.tsv"]
    no_skip: true

  - name: tune
    help: "Tune an encoder on word senses, and write its adapter"
    script:
      - 'python -m spacy_semconc tune "${vars.tagged}" "${vars.wordnet}" -o "${vars.adapter}" --config "${vars.recipe}" ${vars.options}'
    outputs: ["${vars.adapter}"]
    no_skip: true

  - name: levels
    help: "Fit learners' ratings, and set the levels' cut-offs on a graded list"
    script:
      - 'python -m spacy_semconc.cli.make_levels "${vars.ratings}" "${vars.graded}" -o "${vars.levels}" --credit "${vars.ratings_credit}" --credit "${vars.graded_credit}" ${vars.options}'
    outputs: ["${vars.levels}"]
    no_skip: true
