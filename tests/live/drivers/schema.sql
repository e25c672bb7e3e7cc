CREATE TABLE orders (
    id bigserial PRIMARY KEY,
    reference text NOT NULL,
    claim text UNIQUE,
    token uuid,
    placed timestamptz
);
