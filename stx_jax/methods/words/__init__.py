"""What the methods that read lower-cased corpus words share: fold, align and splice."""
