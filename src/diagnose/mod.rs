//! What a failed response means. Knows nothing of budgets or waiting.
