"""What the report and a project's pages share: the HTML frame, tables, and figures' look."""
