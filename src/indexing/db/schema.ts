import type { DatabaseSchema } from "../../platform/sqlite/disposable-database.ts";

/**
 * Raise the version when the tables, the chunks or the terms change, and an older index is rebuilt. Raise the package's
 * version too, because that restarts an older daemon. Otherwise the two programs would take turns at rebuilding.
 */
export const indexSchema: DatabaseSchema = {
  version: 8,
  sql: `
    CREATE TABLE meta (key TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;

    -- Every Markdown file that was seen. Unreadable files are included, so that they are not read again.
    CREATE TABLE files (
      path TEXT PRIMARY KEY,  -- in the repository
      tier TEXT NOT NULL,
      stamp TEXT NOT NULL,
      hash TEXT NOT NULL,
      skipped TEXT,           -- why it has no items
      warnings TEXT           -- a JSON array
    ) WITHOUT ROWID;

    CREATE TABLE items (
      id INTEGER PRIMARY KEY,
      key TEXT NOT NULL,      -- the id that users see
      file TEXT NOT NULL,
      path TEXT NOT NULL,     -- the path that users see
      line INTEGER NOT NULL,
      scope TEXT NOT NULL,
      tier TEXT NOT NULL,
      type TEXT NOT NULL,
      status TEXT,
      project TEXT,           -- an id or a name, in lower case; NULL if no project has that name
      project_name TEXT,      -- the project name in a Knowledge note that gives no id
      pinned INTEGER NOT NULL,
      digest TEXT,            -- a hash of a marked item, so that an append leaves the other items' rows alone
      title TEXT NOT NULL,
      date TEXT NOT NULL,     -- a day, or an instant in UTC
      dated INTEGER NOT NULL, -- 0 if the date is only the file's mtime
      agent TEXT,             -- agent and session name the chat that the item is, or summarises
      session TEXT,
      ended TEXT,             -- the time of a chat's latest turn
      version TEXT NOT NULL,  -- a hash of its text; empty for a chat, which only grows
      expires TEXT,
      entities TEXT,          -- one on each line
      details TEXT            -- IndexedDetails, as JSON
    );
    CREATE INDEX items_by_session ON items (session, agent, tier, path) WHERE session IS NOT NULL;
    CREATE INDEX items_by_file ON items (file, dated, digest);
    CREATE INDEX items_retired ON items (status) WHERE status IS NOT NULL;
    CREATE INDEX items_recorded ON items (date) WHERE tier = 'record';
    CREATE INDEX items_in_order ON items (path, line, file, tier);
    CREATE INDEX items_pinned ON items (pinned) WHERE pinned;
    CREATE INDEX items_expiring ON items (expires) WHERE expires IS NOT NULL;
    CREATE INDEX items_on_request ON items (type) WHERE type = 'procedure';
    CREATE INDEX items_by_project_name ON items (project_name) WHERE project_name IS NOT NULL;
    CREATE INDEX items_by_version ON items (version) WHERE tier = 'knowledge';
    -- The ids of deleted items, which are reused, because a search's arrays are as long as the highest id.
    CREATE TABLE free_items (id INTEGER PRIMARY KEY);

    CREATE TABLE entities (key TEXT, item INTEGER, is_whole INTEGER NOT NULL, PRIMARY KEY (key, item)) WITHOUT ROWID;
    CREATE TABLE tags (item INTEGER, tag TEXT, PRIMARY KEY (item, tag)) WITHOUT ROWID;
    CREATE INDEX tags_by_tag ON tags (tag);
    CREATE TABLE names (item INTEGER, name TEXT, PRIMARY KEY (item, name)) WITHOUT ROWID;
    CREATE INDEX names_by_name ON names (name);
    CREATE TABLE links (item INTEGER, kind TEXT, name TEXT, PRIMARY KEY (item, kind, name)) WITHOUT ROWID;
    CREATE INDEX links_by_name ON links (name);
    CREATE INDEX links_that_supersede ON links (kind) WHERE kind IN ('supersedes', 'superseded_by');

    -- Ids are never reused, and rise with the line inside an item.
    CREATE TABLE chunks (
      id INTEGER PRIMARY KEY,
      item INTEGER NOT NULL,
      term_count INTEGER NOT NULL,
      tokens INTEGER,         -- NULL until a full update: a small write does not load the tokenizer
      is_foreign INTEGER NOT NULL,  -- 1 if it is not in English
      first_line INTEGER NOT NULL,
      last_line INTEGER NOT NULL,
      trail TEXT NOT NULL,    -- the heading path, one heading on each line
      lead TEXT NOT NULL,     -- the context that is embedded in front of the text
      text TEXT NOT NULL,
      at INTEGER,             -- outside Knowledge: when it was said or recorded, in milliseconds
      turns TEXT              -- a chat chunk's TurnMarks, packed
    );
    CREATE INDEX chunks_by_time ON chunks (at) WHERE at IS NOT NULL;
    CREATE INDEX chunks_by_item ON chunks (item, id, term_count, tokens, is_foreign);
    CREATE INDEX chunks_uncounted ON chunks (tokens) WHERE tokens IS NULL;
    CREATE INDEX chunks_not_in_english ON chunks (is_foreign) WHERE is_foreign;

    -- Terms arrive ready-made and spaced. The counts that drift in a contentless table are never read:
    -- search computes BM25 from the postings.
    CREATE VIRTUAL TABLE terms USING fts5 (text, content = '', contentless_delete = 1, tokenize = "ascii tokenchars '.+#'");
    INSERT INTO terms (terms, rank) VALUES ('hashsize', 16777216), ('automerge', 16), ('crisismerge', 64);

    -- The terms for correcting typos. It may hold terms that no chunk has any more.
    CREATE TABLE vocabulary (term TEXT PRIMARY KEY) WITHOUT ROWID;

    -- A row for each part of a chunk. The index lets the binary codes (signs) be read without the vectors.
    CREATE TABLE vectors (id INTEGER PRIMARY KEY, chunk INTEGER NOT NULL, signs BLOB NOT NULL, vector BLOB NOT NULL);
    CREATE INDEX vectors_by_chunk ON vectors (chunk, signs);

    -- The chunks that wait to be embedded.
    CREATE TABLE pending (
      chunk INTEGER PRIMARY KEY,
      said INTEGER            -- the time of a History chunk; NULL for the other tiers
    );
    CREATE INDEX pending_by_time ON pending (said);
  `,
};
